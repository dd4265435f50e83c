"""The worker, its client, the installer and the protocol between processes."""
