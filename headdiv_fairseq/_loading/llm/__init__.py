"""Large language models, behind a server or in this process. They are asked in words, and have no engine of ours."""
