"""Documents as text: tables for the terminal, JUnit XML and Markdown. No verdict is made here."""
