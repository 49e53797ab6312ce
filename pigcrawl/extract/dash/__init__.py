"""DASH manifests (ISO/IEC 23009-1). The libraries for them only map the XML to objects, and list no segments."""
