"""Measuring the product on scratch stores: against labels, and against a person's own history."""
