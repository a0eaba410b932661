"""Parse the cells of a `RawTable` as numbers and timestamps.

cell_types       what a cell or a column name appears to be
numbers          numeric columns, with `sentinels` for missing-value codes
time_columns     the entry point for times, in one column or several
timestamps       text and datetime columns, with `dates` and `time_of_day`
numeric_times    years, compact dates, Unix times and step numbers
periods          month, quarter and week columns, and fiscal years
"""
