"""From text and files to exact values and syntax trees."""
