"""Working models on plain arrays, for every analysis that compares treated rows with untreated ones.

For any table of numbers:

- `glm`: linear, logistic and Poisson regression by Newton's method.
- `basis`: standardised columns, hinges, products, cosine curves and cubic splines. `steps` finds cut-offs.
- `learners`: one fit of a named or a scikit-learn learner. `shrinkage` and `trees` need no tuning.
- `cross_fitting`: the shuffle, the folds, and the loop over them.

For a `sample.Sample` of treated and untreated rows, in the order of use:

- `working_models`: which learner, in how many folds.
- `propensity` and `outcome`: the two working models. `high_cardinality` fits them to very many labels.
- `overlap`: which rows can be compared.
- `weights`: inverse propensity weights and their cap.
- `balance`: how alike the groups are, before and after.
"""
