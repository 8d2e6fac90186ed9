"""What the commands share. It lies outside `commands`, where Scrapy would take each class for a command."""
