"""Real models: fetched or exported into models/, then verified."""
