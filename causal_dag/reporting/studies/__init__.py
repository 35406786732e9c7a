"""The words, tables and plots of studies."""
