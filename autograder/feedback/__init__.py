"""What leaves the gradebook: feedback pages, the class report and the grades."""
