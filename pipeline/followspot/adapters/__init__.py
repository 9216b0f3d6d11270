"""Records become events. One file a format, each a subclass of `base.Adapter`; no I/O and no clock."""
