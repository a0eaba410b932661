"""Read a file, a directory or a DataFrame as a `RawTable` of unparsed cells.

    loader                            the entry point: selects a reader by file suffix
    delimited_text, workbook          file to `CellGrid`, with `decoding` and `comments` for text
    table_detection, header           `CellGrid` to `RawTable`: header, titles and footers
    dataframe                         DataFrame or Parquet to `RawTable`
    directory                         one table from the tables of several files
    compression                       a compressed file to a temporary uncompressed one
    layouts                           any table to one row per observation, with these:
      period_header, unpivot          time across the columns
      time_ranges, aggregate_rows     ranges as times; totals and coarser frequencies
    tsf, official_splits              competition files to `competition.CompetitionData`

To add a file format, write a `base.TableReader` and list its suffixes in `loader.READERS`.
To add a table layout, write a transform and list it in `layouts.LAYOUT_TRANSFORMS`.
"""
