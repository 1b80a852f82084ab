"""Concatenated genes of six species (Roch & Steel 2015). It may import `discordance`, `simulate` and what they do."""
