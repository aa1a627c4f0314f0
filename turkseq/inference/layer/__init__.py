"""The one way by which models enter a posterior: a regression from their predictions to people's votes."""
