"""Job files, settings, tables and money: what every other layer builds on."""
