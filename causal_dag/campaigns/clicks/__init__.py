"""An online click model for ad logs, judged by progressive validation."""
