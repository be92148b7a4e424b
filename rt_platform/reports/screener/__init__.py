"""The screener's report for a board, and the workbook for a principal."""
