"""Reading tables: CSV, TSV and Excel's XLSX."""
