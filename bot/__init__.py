"""disablebot keeps GPU CI green without losing track of what was switched off."""
