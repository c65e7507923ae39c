"""One module for each thing that users see. `routing` says which wants which event."""
