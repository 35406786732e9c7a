"""Options. Each is declared once, and its flag, keyword, check, help and schema follow from that."""
