"""Running the product: backups, monitoring, analysts' access and exports, and copying an existing site."""
