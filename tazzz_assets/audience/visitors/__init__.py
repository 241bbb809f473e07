"""A visitor's own data: favourites, history and listings."""
