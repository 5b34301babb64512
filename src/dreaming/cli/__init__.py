"""The `dreaming` command. Commands only translate; they import late so that it starts fast."""
