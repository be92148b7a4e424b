"""Children whose files arrive after their term has closed."""
