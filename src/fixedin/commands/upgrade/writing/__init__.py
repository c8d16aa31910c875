"""From the new versions to the changes in the files that pin them."""
