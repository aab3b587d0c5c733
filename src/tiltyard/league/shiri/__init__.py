"""A champion's practice game against ShiRi."""
