"""Which items the owner is asked about, and what their answers prove. docs/certificates.md has the argument."""
