"""From text to text. pipeline.py lists the stages. Only engine/ and judges/ use torch."""
