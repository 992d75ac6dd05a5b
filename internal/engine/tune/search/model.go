package search

import (
	"math"
	"slices"
)

// model is a Gaussian process: configurations with similar features have similar scores.
type model struct {
	// Each feature has a weight; the last two are the variance of the scores and that of their noise.
	weights, prior []float64
	meanSquare     []float64 // the mean square of each weight's gradient

	points [][]float64
	factor triangle // the Cholesky factor of the points' covariance
}

func newModel(prior []float64) *model {
	const priorVariance, priorNoise = 1, 0.01
	prior = append(slices.Clone(prior), priorVariance, priorNoise)
	return &model{weights: slices.Clone(prior), prior: prior, meanSquare: make([]float64, len(prior))}
}

func (m *model) variance() float64 { return m.weights[len(m.weights)-2] }
func (m *model) noise() float64    { return m.weights[len(m.weights)-1] + 1e-4 }

// meanVariance is the variance of the mean score, which is unknown too.
const meanVariance = 1

func squaredDistance(a, b float64) float64 {
	if d := (a - b) * (a - b); d < 1 {
		return d
	}
	return 1
}

// covariance is Matérn's 3/2 kernel, with its slope in the squared distance.
func (m *model) covariance(a, b []float64) (k, slope float64) {
	squared := 0.0
	b, weights := b[:len(a)], m.weights[:len(a)]
	for f, x := range a {
		squared += weights[f] * squaredDistance(x, b[f])
	}
	r := math.Sqrt(3 * squared)
	decay := m.variance() * math.Exp(-r)
	return (1 + r) * decay, -1.5 * decay
}

// project brings a point's coordinates up to date with the points that the model has.
func (m *model) project(x, coordinates []float64) []float64 {
	for i := len(coordinates); i < len(m.points); i++ {
		k, _ := m.covariance(x, m.points[i])
		coordinates = append(coordinates, (k+meanVariance-dot(m.factor[i][:i], coordinates))/m.factor[i][i])
	}
	return coordinates
}

// varianceAt is the model's variance at a point with these coordinates.
func (m *model) varianceAt(coordinates []float64) float64 {
	return max(m.variance()+meanVariance-dot(coordinates, coordinates), 1e-9)
}

func (m *model) add(x []float64) {
	row := m.project(x, make([]float64, 0, len(m.points)+1))
	m.factor, m.points = append(m.factor, append(row, math.Sqrt(m.varianceAt(row)+m.noise()))), append(m.points, x)
}

func (m *model) reset(points [][]float64) {
	m.points, m.factor = nil, nil
	for _, x := range points {
		m.add(x)
	}
}

// fit moves the weights some steps towards the likeliest, given the scores and the prior weights.
func (m *model) fit(points [][]float64, scores []float64, steps int) {
	// The steps are in the weights' logarithms, whose prior standard deviation is priorDeviation.
	const stepSize, priorDeviation = 0.25, 1.6
	for range steps {
		m.reset(points)
		for f, g := range m.gradient(scores) {
			g = g*m.weights[f] - math.Log(m.weights[f]/m.prior[f])/(priorDeviation*priorDeviation)
			m.meanSquare[f] = 0.7*m.meanSquare[f] + 0.3*g*g
			m.weights[f] *= math.Exp(stepSize * g / (math.Sqrt(m.meanSquare[f]) + 0.3))
		}
	}
}

// gradient is the gradient of the scores' log-likelihood, by weight.
func (m *model) gradient(scores []float64) []float64 {
	columns := m.factor.inverse()
	whitened, alpha := m.factor.solve(scores), make([]float64, len(scores))
	for i := range alpha {
		alpha[i] = dot(columns[i], whitened[i:])
	}
	gradient := make([]float64, len(m.weights))
	variance, noise := &gradient[len(gradient)-2], &gradient[len(gradient)-1]
	for i, a := range m.points {
		own := (alpha[i]*alpha[i] - dot(columns[i], columns[i])) / 2
		*variance, *noise = *variance+own, *noise+own
		for j, b := range m.points[:i] {
			residual := alpha[i]*alpha[j] - dot(columns[i], columns[j][i-j:])
			k, slope := m.covariance(a, b)
			*variance += residual * k / m.variance()
			for f, x := range a {
				gradient[f] += residual * slope * squaredDistance(x, b[f])
			}
		}
	}
	return gradient
}

// triangle is a lower triangular matrix, by rows.
type triangle [][]float64

// solve returns the x for which t·x = b, using the first len(b) rows.
func (t triangle) solve(b []float64) []float64 {
	x := make([]float64, len(b))
	for i := range x {
		x[i] = (b[i] - dot(t[i][:i], x)) / t[i][i]
	}
	return x
}

// inverse returns the inverse's columns, each from the diagonal down.
func (t triangle) inverse() [][]float64 {
	columns := make([][]float64, len(t))
	for j := range columns {
		column := make([]float64, len(t)-j)
		column[0] = 1 / t[j][j]
		for i := j + 1; i < len(t); i++ {
			column[i-j] = -dot(t[i][j:i], column) / t[i][i]
		}
		columns[j] = column
	}
	return columns
}

// dot is the dot product over the first len(a) terms. Four sums at once keep the processor's adders busy.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for b = b[:len(a)]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}
