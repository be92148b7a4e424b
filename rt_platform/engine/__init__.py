"""What works on a whole workspace: the resolver, the loader, auditing and exports."""
