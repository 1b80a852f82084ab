"""The coalescent in one population. It imports only `_support`."""
