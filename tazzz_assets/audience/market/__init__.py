"""What cars say of each other: similar ones, snapshots, filters and market prices."""
