# Draws table.csv, and writes to figures.csv what R finds in it and in four real tables.
# Run it here as `Rscript figures.R DATA`, where DATA/real has those tables. It needs ordinal and sandwich.
library(ordinal)
library(sandwich)
library(splines)
options(warn = 1)

set.seed(1)
n <- 480
d <- data.frame(
  age = round(runif(n, 18, 80)), dose = round(rlnorm(n), 3), site = sample(c("east", "north", "west"), n, TRUE),
  smoker = runif(n) < 0.4, count = sample(1:4, n, TRUE), weight = round(rlnorm(n, 5, 0.5), 1), person = rep(1:80, each = 6)
)
d$clinic <- (d$person - 1) %/% 2 + 1
score <- 0.03 * d$age + 0.6 * log(d$dose) + (d$site == "west") * (1 - d$smoker) + 0.5 * d$smoker + rnorm(80)[d$person]
d$y <- findInterval(score + rlogis(n), c(0.5, 1.8, 3.2)) + 1
d$gappy <- ifelse(runif(n) < 0.1, NA, round(rnorm(n), 2))
d$wild <- replace(d$age, which(d$y == 4)[1], 99999)
d$fine <- findInterval(score + rlogis(n), seq(-1, 4.5, length.out = 39)) + 1
write.csv(d, "table.csv", row.names = FALSE, quote = FALSE, na = "")
d$y <- ordered(d$y)
d$fine <- ordered(d$fine)

found <- NULL
keep <- function(model, what, values) {
  found <<- rbind(found, data.frame(model, what, values = paste(sprintf("%.10g", values), collapse = " ")))
}
# Slopes and then thresholds, as ordrank lists them.
record <- function(model, fit, covariance = vcov(fit), at = NULL, signs = 1) {
  cuts <- length(fit$alpha)
  if (is.null(at)) at <- c(cuts + seq_along(fit$beta), seq_len(cuts))
  keep(model, "estimate", signs * c(fit$alpha, fit$beta)[at])
  keep(model, "stderr", sqrt(diag(covariance))[at])
  keep(model, "fit", c(logLik(fit), AIC(fit)))
}
ratio <- function(wide, narrow) 2 * as.numeric(logLik(wide) - logLik(narrow))
exact <- clm.control(gradTol = 1e-9, relTol = 1e-9, convergence = "silent")
plain <- y ~ age + dose + site + smoker
nominal <- function(fit, columns, ...) {
  freed <- function(some) {
    do.call(clm, list(reformulate(c("1", setdiff(columns, some)), formula(fit)[[2]]), nominal = reformulate(some), ...))
  }
  sapply(c(as.list(columns), list(columns)), function(some) ratio(freed(some), fit))
}

for (link in c("logit", "probit", "cloglog", "loglog")) {
  fit <- clm(plain, data = d, link = link, control = exact)
  record(link, fit)
  keep(link, "tests", drop1(fit, test = "Chisq")$LRT[-1])
  keep(link, "parallel", nominal(fit, c("age", "dose", "site", "smoker"), data = d, link = link))
}
record("reference", clm(y ~ age + dose + relevel(factor(site), "west") + I(!smoker), data = d, control = exact))
record("missing", clm(y ~ ns(age, 2) + gappy, data = d, control = exact))
record("wild", clm(y ~ wild + dose, data = d, control = exact))
record("long scale", clm(fine ~ age + dose + site + smoker, data = d, control = exact))

curved <- clm(y ~ ns(age, 3) + ns(dose, 4) + site + smoker + site:smoker + ns(age, 3):smoker, data = d, control = exact)
record("curved", curved)
keep("curved", "tests", c(
  ratio(curved, update(curved, . ~ ns(dose, 4) + site * smoker)), ratio(curved, update(curved, . ~ . - ns(dose, 4))),
  ratio(curved, update(curved, . ~ ns(age, 3) * smoker + ns(dose, 4))), ratio(curved, update(curved, . ~ ns(age, 3) + ns(dose, 4) + site)),
  ratio(curved, update(curved, . ~ . - site:smoker)), ratio(curved, update(curved, . ~ . - ns(age, 3):smoker))
))
new <- data.frame(age = c(5, 40, 95), dose = c(-1, 2, 40), site = c("east", "west", "north"), smoker = c(TRUE, FALSE, TRUE))
keep("curved", "probabilities", t(predict(curved, new)$fit))

# Marginal effects by differences, and their errors by a numerical Jacobian.
effects <- function(fit, params) {
  chances <- function(column, values) {
    d[[column]] <- values
    x <- model.matrix(delete.response(terms(fit)), d, xlev = fit$xlevels)[, -1]
    diff(c(0, sapply(params[1:3], function(theta) mean(plogis(theta - x %*% params[-(1:3)]))), 1))
  }
  slope <- function(column) (chances(column, d[[column]] + 1e-4) - chances(column, d[[column]] - 1e-4)) / 2e-4
  change <- function(column, to, from, levels) {
    chances(column, factor(rep(to, n), levels)) - chances(column, factor(rep(from, n), levels))
  }
  sites <- c("east", "north", "west")
  c(slope("age"), slope("dose"), change("site", "north", "east", sites), change("site", "west", "east", sites),
    change("smoker", TRUE, FALSE, c(FALSE, TRUE)))
}
for (model in c("logit", "curved")) {
  fit <- if (model == "logit") clm(plain, data = d, control = exact) else curved
  jacobian <- sapply(seq_along(coef(fit)), function(at) {
    step <- replace(0 * coef(fit), at, 1e-3 * sqrt(vcov(fit)[at, at]))
    (effects(fit, coef(fit) + step) - effects(fit, coef(fit) - step)) / (2 * step[at])
  })
  keep(model, "effects", effects(fit, coef(fit)))
  keep(model, "effect errors", sqrt(diag(jacobian %*% vcov(fit) %*% t(jacobian))))
}

# R adds nominal effects to the thresholds, so their signs are turned.
partial <- clm(y ~ age + dose + smoker, nominal = ~site, data = d, control = exact)
record("partial", partial, at = c(10, 11, 4:9, 12, 1:3), signs = c(1, 1, rep(-1, 6), rep(1, 4)))

record("counts", clm(plain, data = d, weights = count, control = exact))
weighted <- clm(plain, data = d, weights = weight, control = exact)
record("weights", weighted, sandwich(weighted))
record("weights and groups", weighted, vcovCL(weighted, cluster = d$person))
fit <- clm(plain, data = d, control = exact)
record("groups", fit, vcovCL(fit, cluster = d$person))
written <- d[rep(seq_len(n), d$count), ]
both <- clm(plain, data = written, weights = weight, control = exact)
record("counts and weights", both, sandwich(both))

# Brant's test from one binary fit for each cut, with the stacked scores summed within each person.
fits <- lapply(1:3, function(k) glm(I(as.integer(y) > k) ~ age + dose + site + smoker, binomial, d, epsilon = 1e-14))
influence <- do.call(cbind, lapply(fits, function(fit) rowsum(estfun(fit), d$person) %*% vcov(fit)))
brant <- function(terms) {
  contrasts <- kronecker(diff(diag(3)), diag(6)[terms, , drop = FALSE])
  gaps <- contrasts %*% unlist(lapply(fits, coef))
  t(gaps) %*% solve(contrasts %*% crossprod(influence) %*% t(contrasts) * 80 / 79, gaps)
}
keep("groups", "parallel", sapply(list(2, 3, 4:5, 6, 2:6), brant))

mixed <- function(model, formula, data, ...) {
  fit <- do.call(clmm, list(formula, data = data, nAGQ = 10, ...))
  record(model, fit)
  keep(model, "deviation", abs(fit$ST[[1]][1]))
  fit
}
# clmm's Hessian is numerical, and needs columns of about one unit.
d$decades <- d$age / 10
fit <- mixed("mixed probit", y ~ decades + site + (1 | person), d, link = "probit")
# What clmm calls cloglog in ordinal 2022.11 is what clm calls loglog.
fit <- mixed("mixed loglog", y ~ decades + site + (1 | person), d, link = "cloglog")
fit <- mixed("mixed logit", y ~ decades + site + (1 | person), d)
keep("mixed logit", "tests", c(drop1(fit, test = "Chisq")$LRT[-1], ratio(fit, clm(y ~ decades + site, data = d))))
fit <- mixed("mixed counts", y ~ decades + site + (1 | person), d, weights = d$count)

real <- function(name, target, levels = NULL) {
  table <- read.csv(file.path(commandArgs(TRUE)[1], "real", paste0(name, ".csv")))
  table[[target]] <- if (is.null(levels)) ordered(table[[target]]) else ordered(table[[target]], levels)
  table
}
housing <- real("housing", "Sat", c("Low", "Medium", "High"))
for (link in c("logit", "probit", "cloglog", "loglog")) {
  record(paste("housing", link), clm(Sat ~ Infl + Type + Cont, data = housing, weights = Freq, link = link, control = exact))
}
wvs <- real("wvs", "poverty", c("Too Little", "About Right", "Too Much"))
fit <- clm(poverty ~ religion + degree + country + age + gender, data = wvs, control = exact)
record("wvs", fit)
keep("wvs", "tests", drop1(fit, test = "Chisq")$LRT[-1])
keep("wvs", "parallel", nominal(fit, c("religion", "degree", "country", "age", "gender"), data = wvs))
fit <- mixed("bitterness", rating ~ temp + contact + (1 | judge), real("bitterness", "rating"))
soup <- real("soup", "SURENESS")
fit <- mixed("soup", SURENESS ~ PROD + (1 | RESP), soup)
fit <- clm(SURENESS ~ PROD + SOUPTYPE + GENDER, data = soup, control = exact)
record("soup in groups", fit, vcovCL(fit, cluster = soup$RESP))

write.csv(found, "figures.csv", row.names = FALSE, quote = FALSE)
