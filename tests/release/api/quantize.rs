//! All that `gainsmith-quantize` made public in release 05de87e.

use crate::prelude::*;

uses! { fn f(quantize::Batch { codes, targets, weights }: quantize::Batch) { let _: Vec<u8> = codes; let _: Vec<f32> = targets; let _: Vec<f32> = weights; } }
implements!(quantize::Batch: Clone + Debug + Default + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
const _: f32 = quantize::CODES_PER_UNIT;
uses! { use quantize::DMatrix; }

uses! { fn f(it: quantize::Error) { match it { quantize::Error::Depth(a) => { let _: usize = a; } quantize::Error::Shape(a) => { let _: usize = a; } quantize::Error::NotFinite(a) => { let _: usize = a; } quantize::Error::Overflow(a) => { let _: usize = a; } _ => {} } } }
implements!(quantize::Error: Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error);
uses! { own_type!(); impl quantize::Examples for Own { fn inputs(&self) -> usize { unreachable!() } fn loss_terms(&self) -> nalgebra::DMatrix<f32> { unreachable!() } fn draw(&self, _: u64, _: u64, _: usize) -> quantize::Batch { unreachable!() } fn validation(&self) -> &quantize::Batch { unreachable!() } } fn f(_: &dyn quantize::Examples) {} }

uses! { fn f(a: Vec<nalgebra::DMatrix<f32>>) { let _: Result<quantize::FloatNetwork, quantize::Error> = quantize::FloatNetwork::new(a); } }
uses! { fn f(a: &quantize::FloatNetwork) { let _: &[nalgebra::DMatrix<f32>] = quantize::FloatNetwork::layers(a); } }
uses! { fn f(a: &quantize::FloatNetwork) { let _: usize = quantize::FloatNetwork::inputs(a); } }
uses! { fn f(a: &quantize::FloatNetwork) { let _: usize = quantize::FloatNetwork::outputs(a); } }
uses! { fn f(a: &quantize::FloatNetwork, b: &[u8]) { let _: Vec<f32> = quantize::FloatNetwork::infer(a, b); } }
uses! { fn f(a: &quantize::FloatNetwork, b: &str, c: &mut files::tensors::TensorWriter) { let _: files::Result<()> = quantize::FloatNetwork::write(a, b, c); } }
uses! { fn f(a: &str, b: &files::tensors::TensorFile) { let _: files::Result<quantize::FloatNetwork> = quantize::FloatNetwork::read(a, b); } }
implements!(quantize::FloatNetwork: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(it: quantize::InstructionSet) { match it { quantize::InstructionSet::Avx512Vnni => {} quantize::InstructionSet::AvxVnni => {} quantize::InstructionSet::Avx2 => {} quantize::InstructionSet::Portable => {} _ => {} } } }
const _: &[quantize::InstructionSet] = quantize::InstructionSet::ALL;
uses! { fn f() { let _: quantize::InstructionSet = quantize::InstructionSet::best(); } }
uses! { fn f(a: quantize::InstructionSet) { let _: bool = quantize::InstructionSet::is_available(a); } }
uses! { fn f(a: quantize::InstructionSet) { let _: &'static str = quantize::InstructionSet::name(a); } }
implements!(quantize::InstructionSet: Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(quantize::IntLayer { weights, biases, shifts }: quantize::IntLayer) { let _: Vec<i8> = weights; let _: Vec<i32> = biases; let _: Vec<u8> = shifts; } }
uses! { fn f(a: &quantize::IntLayer) { let _: usize = quantize::IntLayer::outputs(a); } }
uses! { fn f(a: &quantize::IntLayer) { let _: usize = quantize::IntLayer::inputs(a); } }
uses! { fn f(a: &quantize::IntLayer) { let _: Option<&[i8]> = quantize::IntLayer::rows(a).next(); } }
uses! { fn f(a: &quantize::IntLayer) { let _: u64 = quantize::IntLayer::accumulator_bound(a); } }
implements!(quantize::IntLayer: Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(a: Vec<quantize::IntLayer>, b: Vec<f32>) { let _: Result<quantize::IntNetwork, quantize::Error> = quantize::IntNetwork::new(a, b); } }
uses! { fn f(a: &quantize::IntNetwork, b: quantize::InstructionSet) { let _: Option<quantize::IntNetwork> = quantize::IntNetwork::with_instructions(a, b); } }
uses! { fn f(a: &quantize::IntNetwork) { let _: &[quantize::IntLayer] = quantize::IntNetwork::layers(a); } }
uses! { fn f(a: &quantize::IntNetwork) { let _: &[f32] = quantize::IntNetwork::scales(a); } }
uses! { fn f(a: &quantize::IntNetwork) { let _: usize = quantize::IntNetwork::inputs(a); } }
uses! { fn f(a: &quantize::IntNetwork) { let _: usize = quantize::IntNetwork::outputs(a); } }
uses! { fn f(a: &quantize::IntNetwork) { let _: usize = quantize::IntNetwork::dp4a_count(a); } }
uses! { fn f(a: &quantize::IntNetwork, b: &[u8], c: &mut [i32]) { let _: () = quantize::IntNetwork::accumulate(a, b, c); } }
uses! { fn f(a: &quantize::IntNetwork, b: &[u8], c: &mut [f32]) { let _: () = quantize::IntNetwork::infer(a, b, c); } }
uses! { fn f(a: &quantize::IntNetwork, b: &[u8], c: &mut [f32]) { let _: () = quantize::IntNetwork::infer_batch(a, b, c); } }
uses! { fn f(a: &quantize::IntNetwork, b: &str, c: &mut files::tensors::TensorWriter) { let _: files::Result<()> = quantize::IntNetwork::write(a, b, c); } }
uses! { fn f(a: &str, b: &files::tensors::TensorFile) { let _: files::Result<quantize::IntNetwork> = quantize::IntNetwork::read(a, b); } }
implements!(quantize::IntNetwork: Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);

uses! { fn f(quantize::LossPoint { step, quantized, training, validation }: quantize::LossPoint) { let _: u64 = step; let _: bool = quantized; let _: f64 = training; let _: f64 = validation; } }
implements!(quantize::LossPoint: Clone + Copy + Debug + DeserializeOwned + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe);
const _: usize = quantize::MAX_LAYERS;
const _: usize = quantize::MAX_WIDTH;

uses! { fn f(a: &quantize::FloatNetwork, b: &[u8]) { let _: quantize::Quantizer = quantize::Quantizer::new(a, b); } }
uses! { fn f(a: &quantize::Quantizer, b: &quantize::FloatNetwork) { let _: Result<quantize::IntNetwork, quantize::Error> = quantize::Quantizer::quantize(a, b); } }
implements!(quantize::Quantizer: Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe);
uses! { fn f(a: &quantize::FloatNetwork, b: &[u8]) { let _: (quantize::FloatNetwork, quantize::Quantizer) = quantize::calibrate(a, b); } }
uses! { fn f(a: i32, b: u8) { let _: u8 = quantize::requantize(a, b); } }
