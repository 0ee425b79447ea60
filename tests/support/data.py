from snellen.datasets.own.table import load_table, read_table


def load_file(path, **options):
    return load_table(read_table(path), **options)
