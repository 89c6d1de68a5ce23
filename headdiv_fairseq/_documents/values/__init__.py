"""JSON and YAML. Only values are written anew, each in the style that it had."""
