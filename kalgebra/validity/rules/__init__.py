"""The proof rules, one group of theorems to a module. The registry imports every module here."""
