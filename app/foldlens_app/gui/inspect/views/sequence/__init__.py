"""The sequence track."""
