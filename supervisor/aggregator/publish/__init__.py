"""What other programs see: the status file, the event stream and the control socket."""
