"""From a file to typed columns. `nets.loading` is the way in."""
