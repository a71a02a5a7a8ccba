"""High-resolution transmission spectra of hot Jupiters, and their cross-correlation with atomic templates."""
