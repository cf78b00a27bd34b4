"""The default dense scorer, which grew from the 2009 paper. The paper as printed lies in the folder above."""
