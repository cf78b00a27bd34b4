"""The default recipe, which grew from the 2014 paper. The paper as printed lies in the folder above."""
