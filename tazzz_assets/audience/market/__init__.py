"""What comes of comparing cars: similar ones, the showcase, the popular ones, and market prices."""
