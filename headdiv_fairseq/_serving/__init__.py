"""`headdiv serve`: routes, guards and the page. What is translated, and how, is decided in service/."""
