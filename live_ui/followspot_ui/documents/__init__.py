"""Documents that share sessions: Markdown, HTML, JUnit XML and a diff."""
