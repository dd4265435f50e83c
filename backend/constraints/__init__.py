"""What a take must satisfy: key poses, ranges, paths, targets, loops and holds."""
