"""Names in XMP, as other photo programs keep them."""
