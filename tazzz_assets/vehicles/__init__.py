"""What is known of makes, models, generations and engines, as data. README.md has the format."""
