"""Reading what agents leave behind into one transcript type."""
