"""Reading listing files by their content. Nothing here touches the database."""
